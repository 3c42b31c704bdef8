import type * as z from 'zod';
import type { JobRouteEvent } from '../route.ts';
import { caseRoutes } from './cases.ts';
import { chatRoutes } from './chat.ts';
import { evalRoutes } from './eval.ts';
import { fileRoutes } from './files.ts';
import { jobRoutes } from './jobs.ts';
import { libraryRoutes } from './library.ts';
import { marketplaceRoutes } from './marketplace.ts';
import { modelRoutes } from './models.ts';
import { playgroundRoutes } from './playground.ts';
import { runsRoutes } from './runs.ts';
import { settingsRoutes } from './settings.ts';
import { skillRoutes } from './skill.ts';

/** Each route is served at `POST api/NAME`. */
export const routes = {
  ...caseRoutes,
  ...evalRoutes,
  ...chatRoutes,
  ...playgroundRoutes,
  ...fileRoutes,
  ...jobRoutes,
  ...marketplaceRoutes,
  ...libraryRoutes,
  ...modelRoutes,
  ...runsRoutes,
  ...settingsRoutes,
  ...skillRoutes,
};

type Routes = typeof routes;
export type RouteName = keyof Routes;
export type JobName = { [Name in RouteName]: Routes[Name]['type'] extends 'job' ? Name : never }[RouteName];
export type CallName = Exclude<RouteName, JobName>;
export type RouteInput<Name extends RouteName> = z.input<Routes[Name]['schema']>;
/** The output of a call, or the result of a job. */
export type RouteOutput<Name extends RouteName> = Awaited<ReturnType<Routes[Name]['handle']>>;
export type JobEvent<Name extends JobName> = JobRouteEvent<Routes[Name]>;
