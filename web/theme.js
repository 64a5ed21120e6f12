// Not a module: it has to run before the first paint, or a dark page would flash white.
{
  const root = document.documentElement;
  const system = matchMedia('(prefers-color-scheme: dark)');
  const systemTheme = () => (system.matches ? 'dark' : 'light');

  /** @param {string} theme */
  const apply = (theme) => {
    root.dataset.theme = theme;
    dispatchEvent(new Event('themechange'));
  };

  /** Storage throws where the browser blocks it; the choice then lasts until the next load. */
  const storage = () => {
    try {
      return localStorage;
    } catch {
      return null;
    }
  };

  const applyPreferred = () => apply(storage()?.getItem('warptrend.theme') ?? systemTheme());
  system.addEventListener('change', applyPreferred);
  applyPreferred();

  addEventListener('DOMContentLoaded', () => {
    document.getElementById('theme')?.addEventListener('click', () => {
      const theme = root.dataset.theme === 'dark' ? 'light' : 'dark';
      // Choosing the system's own theme goes back to following the system.
      if (theme === systemTheme()) storage()?.removeItem('warptrend.theme');
      else storage()?.setItem('warptrend.theme', theme);
      apply(theme);
    });
  });
}
