import type { ComponentChildren } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import type { ReportPage } from '../eval/report/page-data.ts';
import { useHost } from './host.ts';
import { createParamsHref, readLocation, updateParams, useLocation } from './location.ts';
import { Viewer } from './viewer.tsx';

/** Each section's name, by its id. */
type Sections = Record<string, string | false>;

interface LayoutProps {
  page: ReportPage;
  title: string;
  subtitle: string;
  sections: Sections;
  children: ComponentChildren;
}

const scrollToSection = (id = ''): void => document.getElementById(id)?.scrollIntoView();

export function Layout({ page, title, subtitle, sections, children }: LayoutProps) {
  const { Frame } = useHost();
  useLayoutEffect(() => scrollToSection(readLocation().params.section), []);
  return (
    <>
      <Frame title={title} subtitle={subtitle} navigation={<SectionLinks sections={sections} />}>
        {children}
      </Frame>
      <Viewer page={page} />
    </>
  );
}

/** The fragment holds the page's state, so a section is a parameter and not an anchor. */
function SectionLinks({ sections }: { sections: Sections }) {
  useLocation();
  const followLink = (event: MouseEvent, section: string): void => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    updateParams({ section });
    scrollToSection(section);
    document.getElementById(section)?.focus({ preventScroll: true });
  };
  return (
    <nav aria-label="Sections">
      {Object.entries(sections).map(
        ([section, name]) =>
          name && (
            <a
              key={section}
              href={createParamsHref({ section })}
              onClick={(event) => followLink(event, section)}
            >
              {name}
            </a>
          ),
      )}
    </nav>
  );
}
