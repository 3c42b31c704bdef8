import { useState } from 'preact/hooks';
import { Button } from './controls.tsx';

const THEMES = {
  system: { icon: '◐', next: 'light' },
  light: { icon: '○', next: 'dark' },
  dark: { icon: '●', next: 'system' },
} as const;
const STORAGE_KEY = 'skillgauge:theme';

function readTheme(): keyof typeof THEMES {
  try {
    const theme = localStorage.getItem(STORAGE_KEY);
    return theme === 'light' || theme === 'dark' ? theme : 'system';
  } catch {
    return 'system';
  }
}

export function applyTheme(theme = readTheme()): void {
  document.documentElement.dataset.theme = theme;
}

/** Cycles through the system's color scheme, light and dark. */
export function ThemeButton() {
  const [theme, setTheme] = useState(readTheme);
  const { icon, next } = THEMES[theme];
  function selectNextTheme(): void {
    setTheme(next);
    applyTheme(next);
    localStorage.setItem(STORAGE_KEY, next);
  }
  return (
    <Button
      variant="quiet"
      small
      class="theme-button"
      aria-label={`Theme: ${theme}`}
      title={`Switch to the ${next} theme`}
      onClick={selectNextTheme}
    >
      <span aria-hidden="true">{icon}</span>
      <span>{theme}</span>
    </Button>
  );
}
