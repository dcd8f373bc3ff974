import { testLeaving, testRollingBack } from '../support/switching-back.ts';

testRollingBack('helm3');
testLeaving('helm3');
