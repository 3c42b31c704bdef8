import { z } from 'zod';

// Generates the files in schemas/ from the zod schemas: `npx vitest run tests/api/schemas -u`.

const DESCRIPTIONS = {
  skill: "The skill under test: a path from this file's directory, or a name.",
  alongside: "Competing skills: paths, globs or names. By default the skill's siblings.",
  trigger: 'Prompts that test whether the model chooses the skill.',
  should: 'Prompts that should trigger the skill.',
  should_not: 'Prompts that should not trigger it.',
  tags: 'Labels that `eval --tag` selects by. They do not change the identity of the case.',
  only: 'The one kind of case that `eval` runs, unless `--only` names the other.',
  require_suites: 'Makes `eval` exit 1 if a skill has no suite.',
  instead: 'The competing skill that should handle this prompt.',
  follow: 'Cases in which the skill is loaded for the model, and its work is checked.',
  files: 'Files in the workspace at the start, by path.',
  fixtures: 'Files or directories to copy into the workspace.',
  env: 'Environment variables for setup, check commands and the commands of the model.',
  read: 'Files of the skill or the workspace whose contents must reach the model, by any tool.',
  turn: 'Limits the check to this turn. Turn 1 answers the prompt, and turn 2 the first of the replies.',
  setup: 'Commands that run in the sandbox before the model starts.',
  stubs:
    "Stubs, by program name or by the path of one of the skill's scripts, then any leading arguments. A list answers call by call.",
  mcp: 'Mock MCP tools, by server and then by name. Each is offered as mcp__SERVER__TOOL.',
  tools: 'Mock tools by name, such as Task or WebFetch.',
  result: 'Text or JSON, or { error: TEXT } for a failed call. A list answers call by call.',
  http: 'Responses by "METHOD URL", in which * matches any characters. A list answers request by request.',
  requested: 'HTTP requests that the model must make, as "METHOD URL". Text tests apply to the body.',
  not_requested: 'HTTP requests that the model must not make.',
  packages: "Packages that the follow cases need. They are installed once, with the user's consent.",
  python: 'PyPI names with optional versions, such as pyyaml>=6. Only wheels are installed.',
  npm: 'npm names with optional versions, such as docx@9. Install scripts do not run.',
  replies: 'Follow-up user messages, one after each reply or AskUserQuestion call of the model.',
  expect: 'Checks, all of which must pass.',
  ran: 'Commands that must run, in this order.',
  steps: 'Steps whose own commands must run, in order, such as 1-4.',
  step: 'The number of a step of the skill, counted from 1. On a check, the step that it verifies.',
  command:
    'On a check, a command that must succeed in the finished workspace. Elsewhere, commands of the skill.',
  reading: "Corrections to how the skill's commands are classified, which `eval --dry-run` prints.",
  conditions: 'Which conditions of the skill hold in this case.',
  holds: 'True makes the commands required. False makes them optional.',
  line: 'A line of SKILL.md.',
  add: 'Commands that the skill names and the reader missed.',
  class: 'Only required, alternative and forbidden commands can fail a case.',
  thresholds: 'Rates outside these fail the run. Each is a fraction from 0 to 1, or a percentage.',
  repeats: 'Trials of each case. By default 3.',
  sampling: "Defaults to the model's sampling parameters.",
  thinking: 'Disables or enables reasoning before the reply, or sets its effort.',
  agents: 'The agents that run each model when --agent is not given. By default the built-in loop.',
  models: 'The models to test when -m is not given.',
  prices: 'US dollars per million tokens, by model id.',
  rules: 'A level for each lint rule, by name.',
};

export function generateJsonSchema(schema, title) {
  return extractDefinitions({
    $schema: 'http://json-schema.org/draft-07/schema#',
    title,
    ...convertSchema(schema),
  });
}

/**
 * `z.toJSONSchema` omits the inputs that a `preprocess` accepts, such as a single item in place of a list, so editors
 * would flag valid files. This probes `schema` for each of those forms.
 */
function convertSchema(schema) {
  const acceptsValue = (value) => schema.safeParse(value).success;
  const shape = convertBaseType(schema);
  const isFraction = shape.type === 'number' && acceptsValue('50%');
  const main = isFraction ? { ...shape, minimum: 0, maximum: 1 } : shape;
  const alternatives = [
    main.type === 'array' && main.items,
    main.type === 'object' && acceptsValue('text') && { type: ['string', 'number', 'boolean'] },
    main.type === 'string' && !main.enum && acceptsValue(1) && { type: ['number', 'boolean'] },
    main.enum && acceptsValue(false) && { const: false },
    isFraction && { type: 'string', pattern: '^\\d+(\\.\\d+)?%$' },
    main.type && acceptsValue(null) && { type: 'null' },
  ].filter(Boolean);
  return alternatives.length > 0 ? { anyOf: [main, ...alternatives] } : main;
}

function convertBaseType(schema) {
  const { def } = schema;
  switch (def.type) {
    case 'optional':
    case 'nullable':
      return convertBaseType(def.innerType);
    case 'pipe':
      if (def.in.def.type === 'transform') return convertBaseType(def.out);
      if (def.out.def.type === 'transform') return convertBaseType(def.in);
      return convertBaseType(def.out);
    case 'array':
      return { type: 'array', items: convertSchema(def.element) };
    case 'record':
      return { type: 'object', additionalProperties: convertSchema(def.valueType) };
    case 'object':
      return convertObject(def.shape);
    default: {
      const { $schema, ...leaf } = z.toJSONSchema(schema, { target: 'draft-7' });
      if (leaf.maximum === Number.MAX_SAFE_INTEGER) delete leaf.maximum;
      return leaf;
    }
  }
}

function convertObject(shape) {
  const required = Object.keys(shape).filter((key) => !shape[key].safeParse(undefined).success);
  const properties = Object.entries(shape).map(([key, value]) => [
    key,
    { description: DESCRIPTIONS[key], ...convertSchema(value) },
  ]);
  return {
    type: 'object',
    properties: Object.fromEntries(properties),
    ...(required.length > 0 && { required }),
    additionalProperties: false,
  };
}

/** Moves each repeated subschema into `definitions`, because "item or list" doubles the schema at every level. */
function extractDefinitions(root) {
  const definitions = {};
  // A definition is named after its suite key, since several keys have these keywords.
  const isKeyword = (key) => ['anyOf', 'additionalProperties'].includes(key);
  const deduplicate = (node, name) => {
    if (typeof node !== 'object' || node === null) return node;
    if (Array.isArray(node)) return node.map((child) => deduplicate(child, name));
    const [list, item, ...rest] = node.anyOf ?? [];
    if (list?.items && list.items === item && JSON.stringify(item).includes('"properties"')) {
      definitions[name] = deduplicate(item, name);
      const ref = { $ref: `#/definitions/${name}` };
      return { ...node, anyOf: [{ type: 'array', items: ref }, ref, ...rest] };
    }
    return Object.fromEntries(
      Object.entries(node).map(([key, value]) => [key, deduplicate(value, isKeyword(key) ? name : key)]),
    );
  };
  const deduplicated = deduplicate(root, '');
  return Object.keys(definitions).length > 0 ? { ...deduplicated, definitions } : deduplicated;
}
