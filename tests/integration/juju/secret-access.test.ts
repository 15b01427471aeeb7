import { secretAccess } from "../../../providers/juju/resources/secret-access";
import { jujuLifecycle } from "../../support/juju/suites";

describe("juju.SecretAccess", () => {
    jujuLifecycle(secretAccess);
});
