export const ECOSYSTEMS = ['python', 'npm'] as const;
export type Ecosystem = (typeof ECOSYSTEMS)[number];

/** Registry names, each with an optional version specifier. */
export type PackageSpecifiers = Partial<Record<Ecosystem, string[]>>;

const SPECIFIER_PATTERNS: Record<Ecosystem, RegExp> = {
  python:
    /^[a-z\d][\w.-]*(\[[\w, .-]+\])?( ?([<>]=?|[=~!]=) ?\d[\w.*+!]*(, ?([<>]=?|[=~!]=) ?\d[\w.*+!]*)*)?$/i,
  npm: /^(@[a-z\d][\w.-]*\/)?[a-z\d][\w.-]*(@[\w^~<>=*][\w.^~<>=*|+ -]*)?$/i,
};
/** pip and npm treat such a name as the path of an archive. */
const ARCHIVE_EXTENSION = /\.(whl|zip|t[gblx]z|tar(\.\w+)?)($|[^\w.-])/i;
const MAX_LENGTH = 256;

/** Whether `text` can only name a package in a registry: it is no option, URL, path or alias. */
export function isRegistrySpecifier(ecosystem: Ecosystem, text: string): boolean {
  return (
    text.length <= MAX_LENGTH && SPECIFIER_PATTERNS[ecosystem].test(text) && !ARCHIVE_EXTENSION.test(text)
  );
}

/** For example, `requests, pyyaml>=6 (python); docx (npm)`. */
export function formatPackages(packages: PackageSpecifiers): string {
  return ECOSYSTEMS.flatMap((name) => (packages[name] ? `${packages[name].join(', ')} (${name})` : [])).join(
    '; ',
  );
}
