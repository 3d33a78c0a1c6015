import js from '@eslint/js';
import { createProjectGraphAsync } from '@nx/devkit';
import nx from '@nx/eslint-plugin';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

// The boundary rule passes everything when Nx has no project graph on disk.
await createProjectGraphAsync();

const store = ['objectstore'];
const core = [...store, 'io-core'];
const formats = [...core, 'format'];
const extraction = [...formats, 'extraction'];

/** What each layer may import. A package names its layer under `nx.tags` in its package.json. */
const layers = {
  objectstore: [],
  'io-core': store,
  format: core,
  backend: core,
  ids: core,
  extraction: formats,
  connector: extraction,
  report: extraction,
};

const depConstraints = [
  ...Object.entries(layers).map(([sourceTag, onlyDependOnLibsWithTags]) => ({
    sourceTag,
    onlyDependOnLibsWithTags,
  })),
  ...['app', 'tool'].map((sourceTag) => ({ sourceTag, onlyDependOnLibsWithTags: ['*'] })),
];

export default defineConfig(
  globalIgnores(['**/dist', '.nx', '.cache']),
  js.configs.recommended,
  typescript.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['**/src/**/*.{ts,tsx}'],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    plugins: { '@nx': nx },
    rules: {
      '@nx/enforce-module-boundaries': [
        'error',
        { depConstraints, checkDynamicDependenciesExceptions: ['@quarrykit/.*'] },
      ],
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      // Loops over typed arrays index within bounds that the compiler cannot see.
      '@typescript-eslint/no-non-null-assertion': 'off',
    },
  },
  {
    files: ['packages/*/src/**/*.{ts,tsx}'],
    rules: {
      'no-console': 'error',
      'no-restricted-properties': [
        'error',
        { object: 'process', property: 'env', message: 'Libraries take their settings as arguments.' },
      ],
    },
  },
);
