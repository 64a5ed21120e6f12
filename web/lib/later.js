// What a first visit goes without.
import { send } from './api.js';

/** @typedef {import('../routes.js').Route['page']} Page */

/** @param {string} href */
function loadStyles(href) {
  return new Promise((onload, reject) => {
    const onerror = () => reject(new Error('The styles of this page could not be loaded.'));
    const link = document.createElement('link');
    document.head.append(Object.assign(link, { rel: 'stylesheet', href, onload, onerror }));
  });
}

/**
 * A page that is fetched when it is first shown.
 * @param {() => Promise<Page>} load
 * @param {string} [styles] the address of its own style sheet
 * @returns {Page}
 */
export function later(load, styles) {
  /** @type {Page | undefined} */
  let page;
  return async (view) => {
    if (!page) {
      // A browser may never retry an import that failed, so none is tried while the daemon is away.
      await send('icon.svg');
      [page] = await Promise.all([load(), styles && loadStyles(styles)]);
    }
    return page(view);
  };
}
