/** Work that is put off until its result is read. */

export function once<Result>(work: () => Result): () => Result {
  let result: Result | undefined;
  return () => (result ??= work());
}

/**
 * Fields that are worked out when one of them is first read. They are copied, compared and stored like any other.
 * The getters are made once and shared, as V8 slows down each object that has getters of its own.
 */
export function lazyFields<Fields extends object>(
  names: readonly (keyof Fields & string)[],
): <Target extends object>(target: Target, work: () => Fields) => Target & Fields {
  const WORK = Symbol("work");
  const descriptorOf = (name: keyof Fields): PropertyDescriptor => ({
    enumerable: true,
    configurable: true,
    get(this: { [WORK]: () => Fields }): unknown {
      return this[WORK]()[name];
    },
    set(value: unknown): void {
      Object.defineProperty(this, name, { value, writable: true });
    },
  });
  const descriptors = names.map((name) => [name, descriptorOf(name)] as const);
  return (target, work) => {
    Object.defineProperty(target, WORK, { value: work });
    for (const [name, descriptor] of descriptors) Object.defineProperty(target, name, descriptor);
    return target as typeof target & Fields;
  };
}

export function isLazy(target: object, field: string): boolean {
  return Object.getOwnPropertyDescriptor(target, field)?.get !== undefined;
}

/** The work is done once for each object, and forgotten with it. */
export function onceFor<Key extends object, Result>(work: (key: Key) => Result): (key: Key) => Result {
  const results = new WeakMap<Key, Result>();
  return (key) => {
    const result = results.get(key) ?? work(key);
    results.set(key, result);
    return result;
  };
}
