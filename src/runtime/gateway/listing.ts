import type { ModelRequest } from '../models/model.ts';
import type { Skill } from '../skills/skill.ts';

/** How much of a skill's description an agent shows its model, from most to least. */
export const LISTING_LEVELS = ['whole', 'truncated', 'name', 'absent'] as const;
export type ListingLevel = (typeof LISTING_LEVELS)[number];

/** A shorter description can occur in an agent's prompt by chance. */
const MIN_DISTINCTIVE_LENGTH = 20;

interface ListingEntry {
  name?: string;
  directoryName?: string;
  text?: string;
}

/** Each `entry` pattern has the fields of `ListingEntry` as named groups. */
const LISTING_FORMATS = [
  // Gemini CLI, OpenCode and pi
  {
    section: /^<available_skills>$.*?^<\/available_skills>/gms,
    entry:
      /<skill>\s*<name>(?<name>.*)<\/name>\s*<description>(?<text>[\s\S]*?)<\/description>\s*<location>(?:.*\/(?<directoryName>[^/\n]+)\/SKILL\.md<)?/g,
  },
  // Codex
  {
    section: /^### Available skills\n(?:- .*\n)+/gm,
    entry: /^- (?<name>.+?): (?<text>.*)\(file: .*\/(?<directoryName>[^/\n]+)\/SKILL\.md\)$/gm,
  },
  // Claude Code
  {
    section: /skills are available for use with the Skill tool:\n\n(?:.+\n?)+/g,
    entry: /^- (?<directoryName>.+?)(?: \((?<name>[^()\n]+)\))?(?:: (?<text>.*))?$/gm,
  },
];

/**
 * Returns a function that reports how `request`, an agent's first, lists the skill installed as `directoryName`. That
 * function returns undefined if the request mentions the skill but has no listing in a known format.
 */
export function createListingClassifier(request: Pick<ModelRequest, 'system' | 'messages'>) {
  const text = getPromptText(request);
  const entries = LISTING_FORMATS.flatMap(({ section, entry }) =>
    (text.match(section) ?? []).flatMap((sectionText) =>
      Array.from(sectionText.matchAll(entry), ({ groups }): ListingEntry => ({ ...groups })),
    ),
  );
  return (
    skill: Pick<Skill, 'name' | 'description' | 'whenToUse'>,
    directoryName: string,
  ): ListingLevel | undefined => {
    if (entries.length === 0) {
      const isMentioned =
        text.includes(`/${directoryName}/SKILL.md`) ||
        (skill.description.length >= MIN_DISTINCTIVE_LENGTH && text.includes(skill.description));
      return isMentioned ? undefined : 'absent';
    }
    const levels = entries
      .filter((entry) => entry.directoryName === directoryName || entry.name === skill.name)
      .map((entry) => classifyEntryText(entry.text ?? '', skill));
    return LISTING_LEVELS.find((level) => levels.includes(level)) ?? 'absent';
  };
}

/** The skill listings of `request`, verbatim. Undefined if it has none in a known format. */
export function extractListing(request: Pick<ModelRequest, 'system' | 'messages'>): string | undefined {
  const text = getPromptText(request);
  return LISTING_FORMATS.flatMap(({ section }) => text.match(section) ?? []).join('\n') || undefined;
}

function getPromptText({ system, messages }: Pick<ModelRequest, 'system' | 'messages'>): string {
  return [system, ...messages.flatMap((message) => (message.role === 'user' ? message.text : []))].join(
    '\n\n',
  );
}

function classifyEntryText(entryText: string, skill: Pick<Skill, 'description' | 'whenToUse'>): ListingLevel {
  const shown = normalizeText(entryText);
  const description = normalizeText(skill.description || skill.whenToUse);
  // Claude Code appends `when_to_use`. The other agents ignore it.
  const fullText = normalizeText(skill.description + skill.whenToUse);
  if (!shown || !description) return 'name';
  if (shown !== description && shown !== fullText && fullText.startsWith(shown)) return 'truncated';
  return shown.includes(description) ? 'whole' : 'name';
}

/** Retains only letters and digits, since agents escape XML, fold whitespace and append an ellipsis. */
function normalizeText(text: string): string {
  return text.replace(/&(?:amp;)*(?:amp|lt|gt|quot|apos|#x?[\da-f]+);|[^\p{L}\p{M}\p{N}]/giu, '');
}
