import { useLayoutEffect } from 'preact/hooks';
import { Button } from './components.tsx';
import type { FrameProps } from './host.ts';
import { useParam } from './location.ts';

/** The header and heading of the static report. */
export function Frame({ title, subtitle, navigation, children }: FrameProps) {
  return (
    <>
      <header class="bar">
        <span class="brand">skillgauge</span>
        {navigation}
        <ThemeButton />
      </header>
      <main>
        <h1>{title}</h1>
        <p class="muted">{subtitle}</p>
        {children}
      </main>
    </>
  );
}

/** Overrides the system color scheme. */
function ThemeButton() {
  const [theme, setTheme] = useParam('theme');
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
  }, [theme]);
  const toggleTheme = (): void => {
    const isDark =
      theme === 'dark' || (theme !== 'light' && matchMedia('(prefers-color-scheme: dark)').matches);
    setTheme(isDark ? 'light' : 'dark');
  };
  return (
    <Button aria-label="Switch between light and dark" onClick={toggleTheme}>
      ◐
    </Button>
  );
}
