import { CLAUDE_FIELDS, MAX_DESCRIPTION_LENGTH, MAX_NAME_LENGTH, SPEC_FIELDS } from './fields.ts';

/** How another agent loads a skill, according to its requests, source code and documentation. */
export interface AgentProgram {
  title: string;
  /** The directories whose `skills` subdirectory it reads, the primary one first. */
  configDirectories: string[];
  /** The fields that have an effect. */
  supportedFields: string[];
  /** If one of these is missing, the skill is not listed to the model. */
  requiredFields: string[];
  /** Maximum lengths. It rejects a skill that exceeds one. */
  limits?: { name: number; description?: number };
  /** Whether it rejects frontmatter that is not valid YAML. */
  strictYaml: boolean;
  /** Matches a one-line field that it quotes before parsing, so that invalid YAML there does not matter. */
  repairedField?: RegExp;
  /** The only fields that it rejects if they are repeated. By default, with `strictYaml`, every field. */
  uniqueFields?: string[];
  /** By default it lists a skill to its model without the description. */
  listsNameOnly?: true;
  placeholders: string[];
}

const BASIC_FIELDS = ['name', 'description'];

export const AGENTS = {
  'claude-code': {
    title: 'Claude Code',
    configDirectories: ['.claude'],
    supportedFields: [...SPEC_FIELDS, ...CLAUDE_FIELDS],
    requiredFields: [],
    strictYaml: false,
    placeholders: [`\${CLAUDE_SKILL_DIR}`, '$ARGUMENTS'],
  },
  codex: {
    title: 'Codex',
    configDirectories: ['.agents', '.codex'],
    supportedFields: BASIC_FIELDS,
    requiredFields: ['description'],
    limits: { name: MAX_NAME_LENGTH },
    strictYaml: true,
    repairedField: /^[\w-]+: +([[{@`]|[^"'\s].*:\s)/,
    uniqueFields: [...BASIC_FIELDS, 'metadata'],
    listsNameOnly: true,
    placeholders: [],
  },
  'gemini-cli': {
    title: 'Gemini CLI',
    configDirectories: ['.agents', '.gemini'],
    supportedFields: BASIC_FIELDS,
    requiredFields: BASIC_FIELDS,
    strictYaml: false,
    placeholders: [],
  },
  opencode: {
    title: 'OpenCode',
    configDirectories: ['.agents', '.claude', '.opencode'],
    supportedFields: BASIC_FIELDS,
    requiredFields: BASIC_FIELDS,
    strictYaml: true,
    repairedField: /^[\w-]+: +[^"'\s].*:/,
    placeholders: ['$ARGUMENTS'],
  },
  pi: {
    title: 'pi',
    configDirectories: ['.agents', '.pi'],
    supportedFields: [...BASIC_FIELDS, 'disable-model-invocation'],
    requiredFields: ['description'],
    strictYaml: true,
    placeholders: [],
  },
  spec: {
    title: "The Agent Skills specification's validator",
    configDirectories: [],
    supportedFields: SPEC_FIELDS,
    requiredFields: BASIC_FIELDS,
    limits: { name: MAX_NAME_LENGTH, description: MAX_DESCRIPTION_LENGTH },
    strictYaml: true,
    placeholders: [],
  },
} satisfies Record<string, AgentProgram>;

export type AgentName = keyof typeof AGENTS;

/** Whether Claude Code accepts `id` as a skill's `model`. */
export const isClaudeModel = (id: string): boolean => /^(claude-|(sonnet|opus|haiku|inherit)\b)/.test(id);

/** The first XML tag in `description`. Claude's skill upload rejects a description that has one. */
export const findDescriptionTag = (description: string): string | undefined =>
  /<\/?\p{L}[^<>]*>/u.exec(description)?.[0];
