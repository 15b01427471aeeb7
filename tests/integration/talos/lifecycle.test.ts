import { lifecycleSuite } from "../../support/lifecycle";
import { subjects } from "../../support/talos/subjects";

subjects.forEach(lifecycleSuite);
