/** The types of SQL's own syntax, which no list of overloads could describe. */
import { SqlError } from '../errors.js';
import { displayName, elementOf } from '../values/type-names.js';
import type { Type } from '../values/types.js';
import { arrayOf, coerce, commonType, findCommonType } from './coerce.js';
import { type Call, call, type Expression, literal } from './expression.js';
import { noSuchFunction } from './pick-overload.js';

type Args = readonly Expression[];
export type ResolveOperator = (name: string, args: Args) => Call;
type Form = (args: Args, operator: ResolveOperator) => Expression;

/** As `call`, for more arguments than can be spread. */
function form(name: string, type: Type, args: Args): Call {
  return { kind: 'call', type, name, args };
}

function typesOf(args: Args): Type[] {
  return args.map(({ type }) => type);
}

function allAs(type: Type, args: Args): Expression[] {
  return args.map((arg) => coerce(arg, type, 'implicit'));
}

function condition(arg: Expression, construct: string): Expression {
  if (arg.type === 'boolean' || arg.type === 'unknown') return coerce(arg, 'boolean', 'implicit');
  const reason = `argument of ${construct.toUpperCase()} must be type boolean, not type ${displayName(arg.type)}`;
  throw new SqlError('datatype_mismatch', reason);
}

function logic(name: string): Form {
  return (args) => {
    const conditions = args.map((arg) => condition(arg, name));
    return form(name, 'boolean', conditions);
  };
}

function truthTest(value: boolean): Form {
  return ([arg]) =>
    call('is not distinct from', 'boolean', condition(arg, `is ${value}`), literal('boolean', value));
}

function oneOf(name: string): Form {
  return (args) => {
    if (args.length === 0) throw noSuchFunction(name, [], 'It takes one argument or more.');
    const type = commonType(typesOf(args), name.toUpperCase());
    return form(name, type, allAs(type, args));
  };
}

const resolveCase: Form = (args) => {
  const isResult = (i: number) => i % 2 === 1 || i === args.length - 1;
  const type = commonType(typesOf(args.filter((_, i) => isResult(i))), 'CASE');
  const typed = args.map((arg, i) =>
    isResult(i) ? coerce(arg, type, 'implicit') : condition(arg, 'case/when'),
  );
  return form('case', type, typed);
};

const resolveIn: Form = (args, operator) => {
  const [value, ...list] = args;
  const type = list.length > 1 ? findCommonType(typesOf(args)) : undefined;
  if (type) return form('in', 'boolean', allAs(type, args));
  const tests = list.map((item) => operator('=', [value, item]));
  return tests.length === 1 ? tests[0] : form('or', 'boolean', tests);
};

const resolveNullif: Form = (args, operator) => {
  if (args.length !== 2) throw noSuchFunction('nullif', typesOf(args), 'It takes two arguments.');
  const sides = operator('=', args).args;
  const compared = form('nullif', sides[0].type, sides);
  // PostgreSQL compares these without widening the first, so the result keeps its type.
  const keepsType = /^(float4 float8|int. int.|(date|timestamp) timestamp(tz)?)$/.test(
    `${args[0].type} ${compared.type}`,
  );
  return keepsType ? coerce(compared, args[0].type, 'assignment') : compared;
};

const resolveArray: Form = (args) => {
  // An empty one has no type until a cast gives it one.
  if (args.length === 0) return literal('unknown', '{}');
  const type = commonType(typesOf(args), 'ARRAY');
  return form('array', arrayOf(type), allAs(type, args));
};

const resolveSubscript: Form = ([operand, index], operator) => {
  if (operand.type === 'jsonb') return { ...operator('->', [operand, index]), name: 'subscript' };
  const element = elementOf(operand.type);
  if (element) return call('subscript', element, operand, coerce(index, 'int4', 'assignment'));
  throw new SqlError('datatype_mismatch', `cannot subscript type ${displayName(operand.type)}`);
};

function quantified(name: string, quantifier: string): Form {
  return ([value, array], operator) => {
    const element = array.type === 'unknown' ? array.type : elementOf(array.type);
    if (!element)
      throw new SqlError('wrong_object_type', `${quantifier.toUpperCase()} needs an array on its right`);
    const { type, args } = operator(name, [value, literal(element, null)]);
    if (type !== 'boolean') {
      throw new SqlError(
        'wrong_object_type',
        `${quantifier.toUpperCase()} needs an operator that gives a boolean`,
      );
    }
    return call(`${name} ${quantifier}`, type, args[0], coerce(array, arrayOf(args[1].type), 'implicit'));
  };
}

const FORMS = new Map<string, Form>(
  Object.entries({
    and: logic('and'),
    or: logic('or'),
    not: logic('not'),
    'is null': ([arg]) =>
      call('is null', 'boolean', arg.type === 'unknown' ? coerce(arg, 'varchar', 'implicit') : arg),
    'is true': truthTest(true),
    'is false': truthTest(false),
    'is unknown': ([arg]) => call('is null', 'boolean', condition(arg, 'is unknown')),
    'is not distinct from': (args, operator) =>
      form('is not distinct from', 'boolean', operator('=', args).args),
    case: resolveCase,
    in: resolveIn,
    array: resolveArray,
    subscript: resolveSubscript,
    tumble_start: ([time, ...rest]) => {
      if (rest.length === 2 && /^(date|timestamp(tz)?|int\d)$/.test(time.type)) {
        return call('tumble_start', time.type, time, ...allAs('int8', rest));
      }
      throw noSuchFunction('tumble_start', typesOf(time ? [time, ...rest] : []), 'Use TUMBLE in FROM.');
    },
    coalesce: oneOf('coalesce'),
    greatest: oneOf('greatest'),
    least: oneOf('least'),
    nullif: resolveNullif,
  } satisfies Record<string, Form>),
);

/** The operator and the quantifier of a name such as '= any'. */
export function splitQuantified(name: string): [operator: string, quantifier: string] | undefined {
  const match = /^([^\w\s]+) (any|all)$/.exec(name);
  return match ? [match[1], match[2]] : undefined;
}

export function specialForm(name: string): Form | undefined {
  const parts = splitQuantified(name);
  return parts ? quantified(...parts) : FORMS.get(name);
}
