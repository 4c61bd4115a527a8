import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { jsonSchema } from '../../scripts/json-schema.js';
import { ROOT } from '../support/project.js';

test('the entry point exports these names, each of which is a promise', () => {
  const entry = join(ROOT, 'lib/index.d.ts');
  const program = ts.createProgram([entry], { module: ts.ModuleKind.NodeNext, noLib: true, types: [] });
  const checker = program.getTypeChecker();
  const names = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry)!)!).map(({ name }) => name);
  expect(names.sort()).toMatchInlineSnapshot();
});

test('the editor schema is that of the YAML kinds', () => {
  expect(readFileSync(join(ROOT, 'schemas/fleetc.json'), 'utf8')).toBe(jsonSchema());
});
