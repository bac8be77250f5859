// What a database's workers import. Being an entry keeps it in a chunk apart from the parser.
import '../sql/engine/definition.js';
