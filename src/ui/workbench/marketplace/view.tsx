import { useParam } from '../../location.ts';
import { Tabs } from '../controls.tsx';
import { Page } from '../page.tsx';
import { Browse } from './browse.tsx';
import { Installed } from './installed.tsx';
import './marketplace.css';

const TABS = [
  { id: 'browse', label: 'Browse' },
  { id: 'installed', label: 'Installed' },
];

export function View() {
  const [tab, setTab] = useParam('tab', 'browse');
  return (
    <Page title="Marketplace" description="Read a skill, check it, and install it.">
      <Tabs label="Marketplace" tabs={TABS} selectedId={tab} onSelect={setTab}>
        {tab === 'installed' ? <Installed /> : <Browse />}
      </Tabs>
    </Page>
  );
}
