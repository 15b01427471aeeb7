import { user } from "../../../providers/juju/resources/user";
import { jujuLifecycle } from "../../support/juju/suites";

describe("juju.User", () => {
    jujuLifecycle(user);
});
