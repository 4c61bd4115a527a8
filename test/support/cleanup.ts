const tasks: (() => void)[] = [];

/** Does `task` after the current test file. */
export function afterFile(task: () => void) {
  tasks.push(task);
}

export function cleanUp() {
  for (const task of tasks.splice(0)) task();
}
