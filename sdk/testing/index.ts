/**
 * Mocks for unit tests of programs that use this package. They need no server and no engine.
 *
 * @module
 */
export * from "./mocks";
export * from "./values";
