// Workers keep their modules from one test file to the next, so only this file can give each of them a hook.
import { afterAll } from 'vitest';
import { cleanUp } from './cleanup.js';

afterAll(cleanUp);
