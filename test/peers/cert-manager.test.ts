// Beside the real cert-manager. One file runs it all, since a cluster has one cert-manager.
import { after, before, describe } from 'node:test';
import { startCertManager, stopCertManager } from '../support/cert-manager.ts';
import { installPlugin } from '../support/convert.ts';
import { testIncidents, testStoppedController } from './with-cert-manager/audit.ts';
import { testProvided } from './with-cert-manager/provided.ts';
import { testSwitching } from './with-cert-manager/switching.ts';

before(() => Promise.all([startCertManager(), installPlugin()]));
after(stopCertManager);

describe('releases', { concurrency: 3 }, () => {
  testSwitching();
  testProvided();
});
describe('audit names the cause of an incident, and its fix lets requests pass', { concurrency: 6 }, testIncidents);
testStoppedController();
