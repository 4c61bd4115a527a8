import { workerData, type MessagePort } from 'node:worker_threads';
import { writeBatch, type Batch } from './write-batch.js';

const { port, state } = workerData as { port: MessagePort; state: Int32Array };

port.on('message', (batch: Batch) => {
  try {
    writeBatch(batch);
  } catch (error) {
    const { message, code, syscall } = error as NodeJS.ErrnoException;
    port.postMessage({ message, code, syscall });
  }
  Atomics.sub(state, 0, 1);
  Atomics.notify(state, 0);
});

// From -1, "not running", to no batches waiting.
Atomics.store(state, 0, 0);
