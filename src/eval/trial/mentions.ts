/** Python distributions whose names cannot be derived from their import names. */
const DISTRIBUTIONS = new Map(
  Object.entries({
    attr: 'attrs',
    bs4: 'beautifulsoup4?',
    Bio: 'biopython',
    Crypto: 'pycryptodome',
    cv2: 'opencv',
    fitz: 'pymupdf',
    git: 'gitpython',
    google: 'google-(api|auth|cloud|genai|generativeai)|protobuf',
    googleapiclient: 'google-api-python-client',
    grpc: 'grpcio',
    MySQLdb: 'mysqlclient',
    mpl_toolkits: 'matplotlib',
    odf: 'odfpy',
    PIL: 'pillow',
    pkg_resources: 'setuptools',
    skimage: 'scikit-image',
    sklearn: 'scikit-learn',
    telegram: 'python-telegram-bot',
  }),
);

const COMMAND_POSITION =
  /^[ \t]*(?:\$ )?|(?<!\S)!?`|(?:[|;]|&&|\$\() ?|\b(?:sudo|xargs|exec|then|do|if) (?=\S+ -)/;
/** The start of a string that Python or JavaScript passes to a process API, or assigns as a command. */
const SPAWN_ARGUMENT =
  /(?:\b(?:run|call|check_\w+|Popen|popen|system|which|split|create_subprocess_\w+|(?:spawn|exec|execa|execFile)(?:Sync)?)\(|\b(?:cmd|command|args|argv) ?=)\s{0,40}[[(]?\s{0,40}f?["'`]/;
const SPAWN_ERROR = /\bspawn(?:Sync)? ([\w.+-]+) ENOENT|\[Errno 2\] No such file or directory: '([\w.+-]+)'/g;

function hasProgramAfter(prefix: RegExp, text: string, name: string): boolean {
  return (
    /^[\w+-][\w.+-]*$/.test(name) &&
    new RegExp(`(?:${prefix.source})${RegExp.escape(name)}(?=[ \`)"']|$)`, 'm').test(text)
  );
}

/** Whether `text` has `name` in command position, or spawns it. A word in a sentence does not count. */
export function invokesProgram(text: string, name: string): boolean {
  return [COMMAND_POSITION, SPAWN_ARGUMENT].some((prefix) => hasProgramAfter(prefix, text, name));
}

/** Returns a program that the skill's text names and that, according to `output`, Python or Node could not spawn. */
export function findSpawnFailure(
  output: string,
  getText: () => string,
  isSkillFile: (name: string) => boolean,
): string | undefined {
  for (const [, nodeProgram, pythonPath = ''] of output.matchAll(SPAWN_ERROR)) {
    const name = nodeProgram ?? pythonPath;
    // Python has the same message for a missing file. Only a traceback or the source tells them apart.
    const isSpawnError = nodeProgram !== undefined || output.includes('in _execute_child');
    const prefixes = isSpawnError ? [COMMAND_POSITION, /["']/] : [SPAWN_ARGUMENT];
    if (!isSkillFile(name) && prefixes.some((prefix) => hasProgramAfter(prefix, getText(), name)))
      return name;
  }
  return undefined;
}

/** Whether `text` imports, installs or requires the module `name`, or names the distribution that provides it. */
export function namesPackage(text: string, name: string): boolean {
  const prefix =
    /\bimport (?:[\w.]+(?: as \w+)?, ?){0,20}|(?:^[ \t]*|[`"';] ?)from | -m |\b(?:from|import|require) ?\(?['"]|\b(?:pip3?|npm|pnpm|yarn|uv) (?:install|add|i) (?:\S+ ){0,20}["']?|`(?=[^`\s]+`)/;
  const stem = name.split(/[-_]/).map(RegExp.escape).join('[-_.]');
  const distribution = [
    `py(thon)?-?${stem}`,
    `${stem}-(python|py|binary)`,
    DISTRIBUTIONS.get(name) ?? [],
  ].flat();
  const alternatives = [
    `(?:${prefix.source})${stem}(?![\\w-])`,
    // A line of requirements.txt, pyproject.toml or package.json.
    `(?:^|["'])${stem}(?:\\[[\\w,]+\\])?(?: ?[<>=~!]=|": ?"[\\^~\\d])`,
    `(?<![\\w-])(?:${distribution.join('|')})\\b`,
  ];
  return new RegExp(alternatives.join('|'), 'im').test(text);
}
