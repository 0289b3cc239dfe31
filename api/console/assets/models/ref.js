/** Returns name@version, which does not depend on aliases. @param {{name: string, version: number}} model */
export const formatRef = ({ name, version }) => `${name}@${version}`;
