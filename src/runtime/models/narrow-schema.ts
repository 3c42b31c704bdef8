import type { JsonSchema } from './model.ts';
import { advanceState, createAutomatonState } from './schema-automaton.ts';

/** Removes from `schema` each `anyOf` choice and `enum` value that JSON starting with `prefix` cannot have. */
export function narrowSchema(schema: JsonSchema, prefix: string): JsonSchema {
  const bytes = Buffer.from(prefix);

  /** `toRoot` returns the whole schema, with its argument in the position of `node`. */
  function narrowNode(node: JsonSchema, toRoot: (replacement: JsonSchema) => JsonSchema): JsonSchema {
    const matchesPrefix = (replacement: JsonSchema): boolean =>
      advanceState(createAutomatonState(toRoot(replacement)), bytes).length > 0;
    if (Array.isArray(node.anyOf))
      return { ...node, anyOf: node.anyOf.filter(matchesPrefix).map((choice) => narrowNode(choice, toRoot)) };
    if (Array.isArray(node.enum))
      return { ...node, enum: node.enum.filter((value) => matchesPrefix({ enum: [value] })) };
    const properties = node.properties as Record<string, JsonSchema> | undefined;
    if (!properties) return node;
    const entries = Object.entries(properties).map(([key, member]) => [
      key,
      narrowNode(member, (replacement) =>
        toRoot({ ...node, properties: { ...properties, [key]: replacement } }),
      ),
    ]);
    return { ...node, properties: Object.fromEntries(entries) };
  }

  return narrowNode(schema, (replacement) => replacement);
}
