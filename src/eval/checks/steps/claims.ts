import type { CommandReference, Instruction } from '../../instructions/instruction.ts';
import type { ExecutedCommand } from '../executed.ts';
import { assignInOrder } from './assignment.ts';
import { computeSimilarity, subsumesPattern } from './match.ts';
import type { CommandPattern } from './pattern.ts';

/** A command of the skill, with the indices of the executions that match it exactly. */
export interface MatchedCommand {
  instruction: Instruction;
  reference: CommandReference;
  pattern: CommandPattern;
  matches: number[];
}

/** Which executions the steps' required commands account for. */
export interface Claims {
  indices: Map<MatchedCommand, number>;
  claimants: Map<number, Set<MatchedCommand>>;
}

/** The nth occurrence of a command is aligned with matches up to this far from the nth, which bounds the work. */
const MAX_MATCH_DISTANCE = 16;

/** Gives each step's command its own execution: in the skill's order if possible, then in any. */
export function claimExecutions(
  commands: MatchedCommand[],
  executed: ExecutedCommand[],
  checkedSteps: number[],
): Claims {
  const sequence = commands.filter(({ instruction }) => instruction.step !== undefined);
  const occurrenceCounts = new Map<CommandPattern, number>();
  const candidates = sequence.map(({ pattern, instruction, matches }) => {
    const occurrence = occurrenceCounts.get(pattern) ?? 0;
    occurrenceCounts.set(pattern, occurrence + 1);
    // The number of aligned commands matters most, then their similarity, then whether the case checks them.
    const baseWeight = 100_000 + Number(checkedSteps.includes(instruction.step ?? 0));
    const computeWeight = (index: number): number =>
      baseWeight + 10 * Math.round(100 * computeSimilarity(pattern, executed[index] as ExecutedCommand));
    const nearby = matches.slice(
      Math.max(0, occurrence - MAX_MATCH_DISTANCE),
      occurrence + MAX_MATCH_DISTANCE,
    );
    return new Map(nearby.map((index) => [index, computeWeight(index)]));
  });
  const claims: Claims = { indices: new Map(), claimants: new Map() };
  for (const [row, index] of assignInOrder(candidates, executed.length).entries())
    setClaim(claims, sequence[row] as MatchedCommand, index);
  for (const command of sequence.filter((other) => !claims.indices.has(other)))
    setClaim(claims, command, findUnclaimedMatch(command, claims) ?? reassignClaim(command, claims));
  return claims;
}

function setClaim({ indices, claimants }: Claims, command: MatchedCommand, index: number | undefined): void {
  if (index === undefined) return;
  claimants.get(indices.get(command) ?? -1)?.delete(command);
  claimants.getOrInsert(index, new Set()).add(command);
  indices.set(command, index);
}

/** Frees a match of `command` by moving its claimant to another execution, and returns that match. */
function reassignClaim({ matches, pattern }: MatchedCommand, claims: Claims): number | undefined {
  for (const index of matches) {
    const [other] = claims.claimants.get(index) ?? [];
    const freeIndex =
      other?.pattern === pattern ? undefined : other?.matches.find((match) => !claims.claimants.has(match));
    if (!other || freeIndex === undefined) continue;
    setClaim(claims, other, freeIndex);
    return index;
  }
  return undefined;
}

/**
 * One execution can serve unrelated commands, as `make lint test` does, but not two that overlap, such as `make` and
 * `make test`. A command that its own step repeats, or that is outside the steps, may be a restatement.
 */
export function findUnclaimedMatch(command: MatchedCommand, { claimants }: Claims): number | undefined {
  const { instruction, pattern, matches } = command;
  if (instruction.step === undefined) return matches[0];
  const isConflicting = (other: MatchedCommand): boolean =>
    other.pattern === pattern
      ? other.instruction !== instruction
      : subsumesPattern(pattern, other.pattern) || subsumesPattern(other.pattern, pattern);
  return matches.find((match) => !claimants.get(match)?.values().some(isConflicting));
}
