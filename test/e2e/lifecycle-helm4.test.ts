import { testAsDependency, testExpiry, testLifecycle } from './for-each-helm/lifecycle.ts';

testLifecycle('helm4');
testAsDependency('helm4');
testExpiry('helm4');
