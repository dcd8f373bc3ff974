import { testLeaving, testRollingBack } from '../support/switching-back.ts';

testRollingBack('helm4');
testLeaving('helm4');
