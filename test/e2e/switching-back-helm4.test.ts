import { testLeaving, testRollingBack } from './for-each-helm/switching-back.ts';

testRollingBack('helm4');
testLeaving('helm4');
