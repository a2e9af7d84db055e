// Runs after GraphiQL's files and before the script of gqlgen's page, which renders it.

/** @type {{ storage: string, tabs: { query: string, variables?: string }[] }} */
const settings = JSON.parse(element('settings').textContent ?? '');

/** @type {any} The globals that the CDN's scripts define. */
const loaded = window;

/** @param {string} id */
function element(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @returns {Record<string, string>} what the visitor has typed into GraphiQL's headers */
function savedHeaders() {
  try {
    return JSON.parse(localStorage.getItem(settings.storage + 'graphiql:headers') ?? '{}');
  } catch {
    return {}; // they are being typed
  }
}

async function suggestForests() {
  const headers = { ...savedHeaders(), 'Content-Type': 'application/json' };
  const reply = await fetch('/graphql', { method: 'POST', headers, body: '{"query": "{ forests { name } }"}' });
  /** @type {{ name: string }[]} */
  const forests = (await reply.json()).data?.forests ?? [];
  element('forests').replaceChildren(...forests.map(({ name }) => new Option(name)));
}

/** Mends what screen readers and keyboards trip over in GraphiQL: unnamed editors, and tabs with buttons inside. */
function mendRoles() {
  const all = (/** @type {string} */ selector) => element('graphiql').querySelectorAll(selector);
  for (const input of all('.CodeMirror textarea:not([aria-label])')) {
    input.setAttribute('aria-label', input.closest('[aria-label]')?.getAttribute('aria-label') ?? 'Editor');
  }
  for (const pane of all('.CodeMirror-scroll')) pane.setAttribute('tabindex', '0');
  for (const tab of all('.graphiql-tab[aria-selected]')) {
    tab.setAttribute('aria-current', tab.getAttribute('aria-selected') ?? 'false');
    tab.removeAttribute('aria-selected');
    tab.removeAttribute('role');
    tab.parentElement?.removeAttribute('role');
  }
}

if (loaded.GraphiQL && loaded.React && loaded.ReactDOM) {
  element('unreachable').remove();
  // gqlgen's page has no option for the first tabs. Those that a visitor has saved take precedence over these.
  const Explorer = loaded.GraphiQL;
  const withTabs = (/** @type {object} */ props) => loaded.React.createElement(Explorer, { ...props, defaultTabs: settings.tabs });
  loaded.GraphiQL = Object.assign(withTabs, Explorer);
  new MutationObserver(mendRoles).observe(element('graphiql'), { subtree: true, childList: true, attributeFilter: ['aria-selected'] });
  void suggestForests();
  element('forest').addEventListener('focus', suggestForests);
} else {
  element('unreachable').className = 'certain';
  element('graphiql').hidden = true;
  const nothing = () => null; // for gqlgen's script to call
  Object.assign(loaded, { GraphiQL: { createFetcher: nothing }, React: { createElement: nothing }, ReactDOM: { render: nothing } });
}
