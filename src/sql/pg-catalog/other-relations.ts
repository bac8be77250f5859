/** The relations of pg_catalog that describe types, functions and the database itself. */
import { ACCESS_METHODS, DATABASE, LANGUAGES, type Objects, OWNER, SCHEMAS } from './objects.js';
import { PG_TYPES } from './type-oids.js';
import { declaredOid } from './type-text.js';
import { bool, empty, int, ints, small, text, texts, time, type Virtual, virtual } from './virtual.js';

export const UTF8_ENCODING = 6;
const DEFAULT_TABLESPACE = 1663;

const allTypes = () =>
  PG_TYPES.flatMap((each) => [
    { ...each, element: 0 },
    { name: `_${each.name}`, oid: each.arrayOid, arrayOid: 0, size: -1, category: 'A', element: each.oid },
  ]);

export const OTHER_RELATIONS: Readonly<Record<string, Virtual>> = {
  pg_namespace: virtual(() => Object.entries(SCHEMAS), {
    oid: int(([, oid]) => oid),
    nspname: text(([name]) => name),
    nspowner: int(OWNER),
    nspacl: texts(),
  }),
  pg_type: virtual(allTypes, {
    oid: int(({ oid }) => oid),
    typname: text(({ name }) => name),
    typnamespace: int(SCHEMAS.pg_catalog),
    typowner: int(OWNER),
    typlen: small(({ size }) => size),
    typtype: text('b'),
    typcategory: text(({ category }) => category),
    typisdefined: bool(true),
    typdelim: text(','),
    typrelid: int(0),
    typelem: int(({ element }) => element),
    typarray: int(({ arrayOid }) => arrayOid),
    typnotnull: bool(false),
    typbasetype: int(0),
    typtypmod: int(-1),
    typndims: int(0),
    typcollation: int(0),
    typdefault: text(),
    typacl: texts(),
  }),
  pg_am: virtual(() => Object.entries(ACCESS_METHODS), {
    oid: int(([, oid]) => oid),
    amname: text(([name]) => name),
    amtype: text(([name]) => (name === 'heap' ? 't' : 'i')),
  }),
  pg_language: virtual(() => Object.entries(LANGUAGES), {
    oid: int(([, oid]) => oid),
    lanname: text(([name]) => name),
    lanowner: int(OWNER),
  }),
  pg_proc: virtual((objects: Objects) => objects.routines.values(), {
    oid: int(({ oid }) => oid),
    proname: text(({ name }) => name),
    pronamespace: int(SCHEMAS.public),
    proowner: int(OWNER),
    prolang: int(({ sql }) => (sql ? LANGUAGES.sql : LANGUAGES.javascript)),
    prokind: text(({ isAggregate }) => (isAggregate ? 'a' : 'f')),
    prosecdef: bool(false),
    proretset: bool(false),
    provolatile: text('v'),
    proparallel: text('s'),
    pronargs: small(({ args }) => args.length),
    prorettype: int(({ returns }) => declaredOid(returns)),
    proargtypes: ints(({ args }) => args.map(({ type }) => declaredOid(type))),
    prosrc: text(({ sql, name }) => sql?.body ?? name),
    proacl: texts(),
  }),
  pg_database: virtual(() => [DATABASE], {
    oid: int(DATABASE.oid),
    datname: text(DATABASE.name),
    datdba: int(OWNER),
    encoding: int(UTF8_ENCODING),
    datlocprovider: text('c'),
    datistemplate: bool(false),
    datallowconn: bool(true),
    datconnlimit: int(-1),
    dattablespace: int(DEFAULT_TABLESPACE),
    datcollate: text('C'),
    datctype: text('C'),
    daticulocale: text(),
    datacl: texts(),
  }),
  pg_tablespace: virtual(() => [DEFAULT_TABLESPACE], {
    oid: int((oid) => oid),
    spcname: text('pg_default'),
    spcowner: int(OWNER),
  }),
  pg_roles: virtual(({ user }: Objects) => [user], {
    rolname: text((user) => user),
    rolsuper: bool(false),
    rolinherit: bool(true),
    rolcreaterole: bool(false),
    rolcreatedb: bool(false),
    rolcanlogin: bool(true),
    rolreplication: bool(false),
    rolconnlimit: int(-1),
    rolvaliduntil: time(),
    rolbypassrls: bool(false),
    oid: int(OWNER),
  }),
  pg_settings: virtual(({ settings }: Objects) => settings, {
    name: text(([name]) => name),
    setting: text(([, value]) => value),
    unit: text(),
  }),

  pg_auth_members: empty({ int4: 'roleid member grantor', boolean: 'admin_option' }),
  pg_collation: empty({ int4: 'oid collnamespace collencoding', varchar: 'collname' }),
  pg_description: empty({ int4: 'objoid classoid objsubid', varchar: 'description' }),
  pg_enum: empty({ int4: 'oid enumtypid', float4: 'enumsortorder', varchar: 'enumlabel' }),
  pg_extension: empty({ int4: 'oid extowner extnamespace', varchar: 'extname extversion' }),
  pg_inherits: empty({ int4: 'inhrelid inhparent inhseqno', boolean: 'inhdetachpending' }),
  pg_policy: empty({
    int4: 'oid polrelid',
    varchar: 'polname polcmd polqual polwithcheck',
    boolean: 'polpermissive',
    'int4[]': 'polroles',
  }),
  pg_publication: empty({
    int4: 'oid pubowner',
    varchar: 'pubname',
    boolean: 'puballtables pubinsert pubupdate pubdelete pubtruncate pubviaroot',
  }),
  pg_publication_namespace: empty({ int4: 'oid pnpubid pnnspid' }),
  pg_publication_rel: empty({ int4: 'oid prpubid prrelid', varchar: 'prqual', 'int2[]': 'prattrs' }),
  pg_range: empty({ int4: 'rngtypid rngsubtype rngmultitypid' }),
  pg_statistic_ext: empty({
    int4: 'oid stxrelid stxnamespace stxowner stxstattarget',
    varchar: 'stxname',
    'varchar[]': 'stxkind',
  }),
};
