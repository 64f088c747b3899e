import { checked } from "./errors.js";
import { argument } from "./json.js";
import { addon, type Opaque } from "./native.js";

export interface StoreOptions {
  /** The default is `$SNUGFIT_STORE`, or `snugfit/store.sqlite` in the user's cache directory. */
  path?: string;
  /** No tenant can read another's outputs. */
  tenant?: string;
  /** Past this size, the outputs used longest ago go. The default is 1 GiB. */
  maxBytes?: number;
}

/** An SQLite file of full tool outputs. It is opened at its first use, and processes can share it. */
export class Store {
  /** @internal */
  readonly native: Opaque<"Store">;

  constructor(options: StoreOptions = {}) {
    this.native = checked(() => new addon.Store(argument(options)));
  }
}
