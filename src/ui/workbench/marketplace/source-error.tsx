import { ErrorState } from '../page.tsx';

/** The messages of a failed download or `git fetch`. */
const FETCH_FAILURE = /Cannot download |git cannot fetch /;
/** The server was reached, so the network is not the cause. */
const SERVER_RESPONSE = /HTTP status|exceeds the|not found|authentic|permission|does not appear to be/i;

const NETWORK_HINT =
  'The source cannot be reached. Check the network connection and the address; behind a proxy, start `skillgauge ui` with HTTPS_PROXY set. A directory or zip file on this machine installs without a network.';

/** As `ErrorState`, with what to do if the network is the likely cause. */
export function SourceError({
  error,
  onRetry,
}: {
  error?: { message: string; hint?: string };
  onRetry?(): void;
}) {
  if (!error) return null;
  const { message, hint } = error;
  const isUnreachable = FETCH_FAILURE.test(message) && !SERVER_RESPONSE.test(message);
  return <ErrorState error={{ message, hint: isUnreachable ? NETWORK_HINT : hint }} onRetry={onRetry} />;
}
