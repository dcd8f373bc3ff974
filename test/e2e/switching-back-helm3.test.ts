import { testLeaving, testRollingBack } from './for-each-helm/switching-back.ts';

testRollingBack('helm3');
testLeaving('helm3');
