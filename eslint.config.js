import js from '@eslint/js';
import globals from 'globals';

const TEXT_STAYS_TEXT =
  'Names come from users. Build elements with lib/dom.js, where text stays text.';

export default [
  { ignores: ['build/'] },
  js.configs.recommended,
  {
    rules: {
      eqeqeq: 'error',
      'no-unused-vars': ['error', { ignoreRestSiblings: true }],
      'no-var': 'error',
      'prefer-const': 'error',
    },
  },
  { ignores: ['web/**'], languageOptions: { globals: globals.node } },
  { files: ['web/**', 'tests/browser/**'], languageOptions: { globals: globals.browser } },
  {
    files: ['web/**'],
    rules: {
      'no-restricted-properties': [
        'error',
        ...['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map((property) => ({
          property,
          message: TEXT_STAYS_TEXT,
        })),
      ],
      'no-restricted-syntax': [
        'error',
        { selector: 'Property[key.name="dangerouslySetInnerHTML"]', message: TEXT_STAYS_TEXT },
      ],
    },
  },
];
