import { render } from 'preact';
import type { Index } from '../report/format.js';
import { App } from './app.js';
import { Model, ModelContext } from './model.js';
import { restoreTheme } from './theme.js';
import { unpack } from './unpack.js';

restoreTheme();
const opening = document.getElementById('opening')!;
unpack<Index>('index').then(
  (index) => {
    const root = document.createElement('div');
    opening.replaceWith(root);
    render(
      <ModelContext.Provider value={new Model(index)}>
        <App />
      </ModelContext.Provider>,
      root,
    );
  },
  () => (opening.textContent = 'This file is damaged. Write the report again.'),
);
