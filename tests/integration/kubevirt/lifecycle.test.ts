import { subjects } from "../../support/kubevirt/subjects";
import { lifecycleSuite } from "../../support/lifecycle";

subjects.forEach(lifecycleSuite);
