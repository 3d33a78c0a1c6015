const key = 'quarrykit-theme';
const { dataset } = document.documentElement;

/** A sandboxed frame has no storage, and there the choice lasts as long as the page. */
function withStorage(use: (storage: Storage) => void): void {
  try {
    use(localStorage);
  } catch (error) {
    if (!(error instanceof DOMException)) throw error;
  }
}

export function restoreTheme(): void {
  withStorage((storage) => (dataset.theme = storage.getItem(key) ?? ''));
}

/** Switching back to the system's theme follows the system again. */
export function switchTheme(): void {
  const opposite = matchMedia('(prefers-color-scheme: dark)').matches ? 'light' : 'dark';
  const theme = (dataset.theme = dataset.theme === opposite ? '' : opposite);
  withStorage((storage) => storage.setItem(key, theme));
}
