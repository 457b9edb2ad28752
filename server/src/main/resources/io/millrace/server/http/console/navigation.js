// What a view shows is in its address, and how far it is scrolled in its history entry. So Back and Reload keep both.
const SCROLL_SETTLE_MS = 150;

const isGiven = ([, value]) => value != null && value !== '';

export const address = (view, parameters = {}) => `#/${view}?${new URLSearchParams(Object.entries(parameters).filter(isGiven))}`;

export function here() {
  const [, view = '', query = ''] = location.hash.match(/^#\/([^?]*)\??(.*)/) ?? [];
  return {view, parameters: Object.fromEntries(new URLSearchParams(query))};
}

/** Changes parameters of the view that is open, without drawing it again. */
export function remember(changes) {
  const {view, parameters} = here();
  history.replaceState(history.state, '', address(view, {...parameters, ...changes}));
}

/** Opens a view in place of one whose subject is gone. It does so at once, so that a dialog can then open on top. */
export function leaveFor(view) {
  history.replaceState(null, '', address(view));
  dispatchEvent(new PopStateEvent('popstate'));
}

/** Scrolls to where this entry was left, once the view has grown that long, and notes the position until the signal aborts. */
export function keepScroll(main, signal) {
  const wanted = history.state?.scrollY ?? 0;
  let timer;
  let restoring = true;
  const note = () => restoring || history.replaceState({...history.state, scrollY}, '');
  const growth = new ResizeObserver(() => {
    scrollTo(0, wanted);
    if (Math.abs(scrollY - wanted) < 1) stopRestoring();
  });

  function stopRestoring() {
    restoring = false;
    growth.disconnect();
  }

  function noteSoon() {
    clearTimeout(timer);
    timer = setTimeout(() => signal.aborted || note(), SCROLL_SETTLE_MS);
  }

  history.scrollRestoration = 'manual';
  growth.observe(main);
  signal.addEventListener('abort', stopRestoring);
  for (const input of ['wheel', 'pointerdown', 'keydown']) addEventListener(input, stopRestoring, {signal});
  addEventListener('scroll', noteSoon, {signal});
  addEventListener('click', note, {signal, capture: true});
}
