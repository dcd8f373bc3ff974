/** Shows what is going on in one line of a terminal, until it is given "". Elsewhere it shows nothing. */
export function showProgress(doing: string): void {
  const { stderr } = process;
  if (!stderr.isTTY || process.env.TERM === 'dumb') return;
  stderr.cursorTo(0);
  stderr.clearLine(0);
  if (doing) stderr.write(`${doing}…`);
}
