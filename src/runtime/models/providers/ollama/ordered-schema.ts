import type { JsonSchema } from '../../model.ts';

/**
 * Rewrites each closed object of `schema` as an `allOf` array with one property in each item. llama.cpp compiles both
 * forms to the same grammar, in which an item inside `anyOf` is optional. For some models, Ollama 0.30 and later sort
 * a schema's keys, so that a call's arguments would have to precede its name. They keep the order of an array.
 */
export function toOrderedSchema(schema: JsonSchema): JsonSchema {
  const { anyOf, properties = {}, required = [], additionalProperties } = schema;
  if (Array.isArray(anyOf)) return { ...schema, anyOf: anyOf.map(toOrderedSchema) };
  const entries = Object.entries(properties as Record<string, JsonSchema>);
  if (entries.length < 2 || additionalProperties !== false) return schema;
  const allOf = entries.map(([key, member]) => {
    const item = { properties: { [key]: toOrderedSchema(member) } };
    return (required as string[]).includes(key) ? { ...item, required: [key] } : { anyOf: [item] };
  });
  return { allOf };
}
