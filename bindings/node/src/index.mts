// One implementation serves both module systems, so that they share classes and listeners.
export * from "./index.js";
