import { testAsDependency, testExpiry, testLifecycle } from './for-each-helm/lifecycle.ts';

testLifecycle('helm3');
testAsDependency('helm3');
testExpiry('helm3');
