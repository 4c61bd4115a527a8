/** Text that is HTML already. */
export interface Markup {
  readonly text: string;
}

type Content = Markup | string | number | readonly Content[];

/** A template in which every string is escaped, so that forgetting to escape is not possible. */
export function markup(literals: TemplateStringsArray, ...values: readonly Content[]): Markup {
  return trusted(literals.map((literal, i) => literal + serialise(values[i] ?? '')).join(''));
}

export function trusted(text: string): Markup {
  return { text };
}

function serialise(content: Content): string {
  if (typeof content !== 'object') return String(content).replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);
  return 'text' in content ? content.text : content.map(serialise).join('');
}
