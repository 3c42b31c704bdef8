import '../styles/index.css';
import './styles/controls.css';
import './styles/layout.css';
import './styles/shell.css';
import './styles/model-picker.css';
import { render } from 'preact';
import { connectToServer } from './connection.ts';
import { Shell } from './shell.tsx';
import { applyTheme } from './theme.tsx';

applyTheme();
connectToServer();
render(<Shell />, document.getElementById('root') as HTMLElement);
