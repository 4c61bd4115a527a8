import { createRequire } from 'node:module';
import { once } from './model/collections.js';

/** A module of `src/`, loaded at the first call. */
export function onDemand<Module>(path: string): () => Module {
  return once(() => createRequire(__filename)(path) as Module);
}

/**
 * Stands for a class until it is used. A getter among the exports would not do: Node reads every export of a CommonJS
 * module when an ES module imports it.
 */
export function classOnDemand<Class extends new (...args: never[]) => object>(load: () => Class): Class {
  const standIn: Class = new Proxy(function () {} as unknown as Class, {
    construct: (_, args, target) => Reflect.construct(load(), args, target === standIn ? load() : target),
    get: (_, key) => Reflect.get(load(), key),
  });
  return standIn;
}
