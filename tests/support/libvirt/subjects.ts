import { poolSubject, volumeSubject } from "./storage-subjects";

export const subjects = [poolSubject, volumeSubject];
