import { readdirSync } from 'node:fs';
import { isAbsolute, join, resolve } from 'node:path';
import { Report, type Origin } from '../../model/diagnostic.js';
import type { SourceRequest } from '../../model/fleet.js';
import type { Json } from '../../model/json.js';
import { compileTemplates, templateData } from '../../model/template/expand.js';

/** A value for a cluster, or nothing after an error that has been reported. */
export type OnCluster<T> = (request: SourceRequest) => T | undefined;

/** Expands the templates in a value's strings. `what` and `origin` are of `value`'s place in a unit. */
export function expanding<T extends Json>(value: T, subject: { what: string; origin: Origin }): OnCluster<T> {
  // `compileTemplates` gives the value back unexpanded after a failure, and that must not reach a tool.
  let current: Report | undefined;
  const syntax = new Report();
  let failed = false;
  const relay = new (class extends Report {
    override add(...[diagnostic]: Parameters<Report['add']>): void {
      failed = true;
      (current ?? syntax).add(diagnostic);
    }
  })();
  const expand = compileTemplates(value, subject, relay);
  return ({ cluster, facts, report }) => {
    syntax.diagnostics.forEach((diagnostic) => report.add(diagnostic));
    [current, failed] = [report, syntax.failed];
    const expanded = expand(templateData(cluster, facts), cluster.name);
    return failed ? undefined : expanded;
  };
}

/** The paths that a template such as `overlays/{{ .env }}` can stand for, where an action fills part of one name. */
export function pathsMatching(base: string, template: string): string[] {
  const steps = template.replace(/\{\{.*?\}\}/gs, '\0').split('/');
  return steps.reduce(
    (paths, step) => {
      if (!step.includes('\0')) return paths.map((path) => join(path, step));
      const literals = step.split('\0').map((part) => part.replace(/\W/g, '\\$&'));
      const pattern = new RegExp(`^${literals.join('.*')}$`);
      return paths.flatMap((path) => namesIn(path).flatMap((name) => (pattern.test(name) ? join(path, name) : [])));
    },
    [resolve(isAbsolute(template) ? '/' : base)],
  );
}

function namesIn(path: string): string[] {
  try {
    return readdirSync(path);
  } catch {
    return [];
  }
}
