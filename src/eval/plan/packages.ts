import { hashJson } from '../../runtime/hash.ts';
import { ECOSYSTEMS, type PackageSpecifiers } from '../../runtime/sandbox/packages/specifiers.ts';
import type { FollowCase } from '../data/case.ts';
import type { SuiteRecord } from '../data/run.ts';

/** The runnable cases that have `packages`, by the hash of that value. */
export function groupCasesByPackages(suites: SuiteRecord[]): Map<string, FollowCase[]> {
  const cases = suites
    .flatMap((suite) => suite.cases)
    .flatMap((testCase) =>
      testCase.kind === 'follow' && testCase.packages && !testCase.problem ? testCase : [],
    );
  return Map.groupBy(cases, ({ packages }) => hashJson(packages));
}

/** All the packages that `suites` need. Undefined if there are none. */
export function listPackages(suites: SuiteRecord[]): PackageSpecifiers | undefined {
  const cases = [...groupCasesByPackages(suites).values()].flat();
  const entries = ECOSYSTEMS.map(
    (name) => [name, [...new Set(cases.flatMap(({ packages }) => packages?.[name] ?? []))]] as const,
  ).filter(([, specifiers]) => specifiers.length > 0);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** For an offline run, sets each case's `packageVersions` from the first of `storedSuites` with the same packages. */
export function restorePackageVersions(suites: SuiteRecord[], storedSuites: SuiteRecord[]): void {
  const storedCases = groupCasesByPackages(storedSuites);
  for (const [key, cases] of groupCasesByPackages(suites))
    for (const testCase of cases) testCase.packageVersions = storedCases.get(key)?.[0]?.packageVersions;
}
