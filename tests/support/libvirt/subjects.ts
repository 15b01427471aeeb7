import { isRoot } from "../tools/packages";
import { cloudInitSubject, domainSubject, ignitionSubject, networkSubject } from "./guest-subjects";
import { readySubject } from "./ready-subject";
import { poolSubject, volumeSubject } from "./storage-subjects";

export const subjects = [
    poolSubject,
    volumeSubject,
    cloudInitSubject,
    ignitionSubject,
    domainSubject,
    readySubject,
    // Only root can start a network.
    ...(isRoot ? [networkSubject] : []),
];
