import { modelAccess } from "../../../providers/juju/resources/model-access";
import { jujuLifecycle } from "../../support/juju/suites";

describe("juju.ModelAccess", () => {
    jujuLifecycle(modelAccess);
});
